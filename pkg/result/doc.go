// Package result has the types of what a read returns as data. It holds no logic.
//
// A read that is called with as_data and succeeds has a [Page] in its data, and
// only repoward's own summary in its text. Writes, refusals and errors are text as ever.
// While a result has a cursor there is more: repeat the call with it. No item is split.
//
// A string tagged text is people's text. It is cleaned as the tag says (line,
// plain, markdown, code or patch), redacted and labelled just as in a result's text, but has no
// frame, and code keeps its control characters. Other strings are ids, links,
// logins and GitHub's fixed words, the last in lower case.
//
// # Tools
//
// Arguments marked * are not listed over MCP. Of several values, the first is the default.
//
//	github_get_repo            Repo, Label..., Branch...
//	  *view                    summary, or only the details, labels or branches
//	github_list_issues         Issue...
//	  *author *search          as below; assignee also takes "@me"
//	  *with_body
//	github_list_pull_requests  Pull...
//	  state                    open, closed (with the merged), all, *merged
//	  *head *base              branches of the repository itself, never a fork's
//	  *author *assignee        a login, or "@me" for repoward's account
//	  *labels                  a list, all of which must be there
//	  *search                  as the query of github_search_issues; 100 hits at most
//	  *with_body
//	  *with_details            fills in Pull.Details, for one more request each
//	github_search_issues       Issue...
//	  *with_body
//	github_get_issue           Issue, Comment...
//	  newest_first
//	  *view                    summary, or only the details
//	github_get_pull_request
//	  view: summary            Pull, Files, Comment...
//	  view: diff               Diff...
//	  view: threads            Review..., then each Thread followed by its ReviewComment...
//	  view: *details *files *comments *reviews *commits
//	                           only the Pull, Files, Comment..., Review... or Commit...
//	  newest_first
//	ci_get_status
//	  *view: checks            Status, Check..., Reason...; takes ref and wait_seconds, and
//	                           *base, the branch whose rules say which checks are required.
//	                           A wait ends at the first failure, unless *wait_for_all is set
//	  *view: runs              Run..., newest first; takes ref (its commit's runs), *branch, *event,
//	                           *status, *workflow (a name, a file's name or an id) and *limit
//	  *view: run               Run, Job...; takes *run_id and wait_seconds
//	ci_get_job_logs            Log...
//	  *whole                   the whole log rather than the lines around its failure
//	github_search_code         CodeHit...
//	github_get_file            File or Folder
//	github_list_commits        Commit...
//
// A limit is for one call, and is 100 at most; the cursor leads on. With
// trusted_only: true, view: details gives a pull request's number, head and link
// (in the CallResult) without ever setting the untrusted label.
package result
