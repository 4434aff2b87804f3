package github

import "net/url"

// WebURLOf is Client.WebURL for a program that has no credential.
func WebURLOf(apiURL string) (string, error) {
	api, err := url.Parse(apiURL)
	if err != nil {
		return "", err
	}
	return (&Client{api: api}).WebURL(), nil
}
