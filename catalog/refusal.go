package catalog

import (
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const opmRejects = "opm rejects this."

func refusal(pos finding.Position, message, fix string) finding.Finding {
	return finding.Finding{
		Rule: "opm-unreadable", Severity: finding.Error, Position: pos, Message: message, Fix: fix, Refused: true,
		Detail: "olmgraph can read this, but opm cannot load the catalog as it stands.",
	}
}

// opmRefusals says where opm would stumble over a file that we can read. The
// blobs are those of the file's documents.
func opmRefusals(f *yamldoc.File, blobs []*blob) []finding.Finding {
	start := finding.Position{File: f.Name, Line: 1, Column: 1}
	switch {
	case len(blobs) == 0 && f.Encoding.BOM:
		return []finding.Finding{refusal(start, "opm rejects a file that holds only a byte order mark", "delete the file")}
	case len(blobs) == 0 || len(blobs) == 1 && blobs[0].unparsed:
		return nil
	case f.Encoding.UTF16:
		return []finding.Finding{refusal(start, "opm cannot read UTF-16", "save the file as UTF-8")}
	case f.Encoding.CR && len(blobs) > 1:
		return []finding.Finding{refusal(start, "opm sees only the first document where lines end in a bare carriage return", "save the file with LF or CRLF line endings")}
	case f.Encoding.CR && !f.Encoding.BOM && crowdsSeparator(f.Text):
		return []finding.Finding{refusal(start, "opm takes all of the file for its --- line, as its lines end in a bare carriage return", "save the file with LF or CRLF line endings")}
	case f.Encoding.BOM && f.Docs[0].JSON && !readsAsYAML(f.Text):
		return []finding.Finding{refusal(start, "opm does not recognise JSON that follows a byte order mark", "save the file as UTF-8 without a byte order mark")}
	}
	// opm's splitter drops a "---" line only if text has gathered before it,
	// and takes whatever has gathered for a blob.
	var found []finding.Finding
	gathered := false
	for i, d := range f.Docs {
		body := d.Text()
		if first, rest, _ := strings.Cut(body, "\n"); strings.HasPrefix(first, "---") {
			if crowdsSeparator(first) && !blobs[i].unparsed {
				found = append(found, refusal(d.Pos(), "opm allows nothing but a comment after ---", "start the document on the next line"))
			}
			if gathered {
				body = rest
			}
		}
		if gathered = body != "" && !d.JSON; body == "" || !blobs[i].empty {
			continue
		}
		switch {
		case len(blobs) == 1:
			found = append(found, refusal(d.Pos(), "opm rejects a file that holds only comments or space", "delete the file, or list it in "+ignoreFile))
		case i == 0 && strings.Contains(body, "#"):
			found = append(found, refusal(d.Pos(), "opm takes a comment above the first --- for a blob with no schema", "move the comment below the ---"))
		default:
			found = append(found, refusal(d.Pos(), "opm takes an empty document for a blob with no schema", "delete the extra --- or the blank lines above the first one"))
		}
	}
	return found
}

// crowdsSeparator reports whether a line begins with ---, and has more than a comment after it.
func crowdsSeparator(line string) bool {
	after, separates := strings.CutPrefix(line, "---")
	after = strings.TrimSpace(after)
	return separates && after != "" && after[0] != '#'
}

// readsAsYAML reports whether JSON text survives being taken for YAML, as opm
// takes whatever does not begin with a brace.
func readsAsYAML(text string) bool {
	_, err := yamldoc.New("", []byte("---\n"+text)).Docs[0].Parse()
	return err == nil
}
