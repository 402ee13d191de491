package finding

// Hint is a way past a problem that takes another option from the caller, and
// no change to a file. It is data so that a program can offer it in its own
// terms: the command line shows it as a flag, if the command has that flag.
type Hint struct {
	// Text says what the option would do, as in "leave the bundle out".
	Text string
	// Option is its name in kebab case, such as "exclude".
	Option string
	// Values are what to give it, if they are known. It takes them one by one.
	Values []string
}

// Wrap returns err with the hint, which errors.As finds as a *HintError.
func (h Hint) Wrap(err error) error { return &HintError{Err: err, Hint: h} }

// HintError is an error that another option would avoid.
type HintError struct {
	Err  error
	Hint Hint
}

func (e *HintError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *HintError) Unwrap() error { return e.Err }
