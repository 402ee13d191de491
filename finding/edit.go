package finding

// Action is what an Edit does to the key or value at its position.
type Action string

const (
	// Set replaces it with the text Value.
	Set Action = "set"
	// Delete removes it, with its key or as an item of its list.
	Delete Action = "delete"
	// Put gives the mapping that holds it the key Key, with the text Value.
	Put Action = "put"
	// Add appends the text Value to the list under Key in the mapping that
	// holds it, and makes that list if there is none.
	Add Action = "add"
)

// Edit is one change to a YAML or JSON file. It works on values and not on
// bytes, so that it fits any layout.
type Edit struct {
	Position
	Action Action `json:"action"`
	Key    string `json:"key,omitempty"`
	Value  string `json:"value,omitempty"`
}
