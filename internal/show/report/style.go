package report

// Style is a terminal text attribute.
type Style string

// The styles in use. Colours are the terminal's own, so they suit its theme.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "32"
	Yellow Style = "1;33"
	Cyan   Style = "36"
)

// Paint returns text in the style if color is true, and unchanged otherwise.
func (s Style) Paint(color bool, text string) string {
	if !color || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}
