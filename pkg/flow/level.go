package flow

// Level is how far a text, or a scope, is from being trusted.
type Level int

// The levels, from best to worst.
const (
	Trusted Level = iota
	// Limited is the output of a repository's own CI, and what is written there after reading only that.
	Limited
	Untrusted
)

// Writer names a scope between two clearings of its labels.
type Writer string

// Taint is what untrusted scopes have left on a text, a commit or a branch. The zero Taint is none.
type Taint struct {
	Level Level
	// By is set if one writer left all of it.
	By Writer
}

// And returns the taint of something that has both.
func (t Taint) And(other Taint) Taint {
	switch {
	case t.Level == Trusted:
		return other
	case other.Level == Trusted:
		return t
	case t.By != other.By:
		t.By = ""
	}
	t.Level = max(t.Level, other.Level)
	return t
}
