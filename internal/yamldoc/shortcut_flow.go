package yamldoc

// flowValue reads a value within or with brackets. Its plain scalars are on one line, and
// each of its keys has a value.
func (p *shortcut) flowValue(parent int) *element {
	switch c := p.peek(p.at); {
	case p.left < 0:
		return p.giveUp()
	case c == '[':
		return p.flowCollection(List, ']', parent)
	case c == '{':
		return p.flowCollection(Map, '}', parent)
	case c == '"', c == '\'':
		return p.scalar(parent)
	case !p.atPlain(), c == ':':
		return p.giveUp()
	}
	y, start := p.element(String, p.at), p.at
	for !endsFlowPlain[p.peek(p.at)] || p.peek(p.at) == ':' && p.peek(p.at+1) > ' ' && !endsFlowPlain[p.peek(p.at+1)] {
		p.at++
	}
	if y.setPlain(trimSpaces(p.text[start:p.at])); y.raw == "-" {
		return p.giveUp()
	}
	return y
}

var endsFlowPlain = byteSet(",[]{}:?#\t\n")

func (p *shortcut) flowCollection(kind Kind, closing byte, parent int) *element {
	if p.depth++; p.depth >= MaxDepth {
		return p.giveUp()
	}
	y, mark := p.element(kind, p.at), len(p.pending)
	p.at++
	for p.seekToken(); !p.ended && p.peek(p.at) != closing; p.seekToken() {
		if kind == Map {
			key := p.flowKey(parent)
			p.pending = append(p.pending, key)
		}
		value := p.flowValue(parent)
		p.pending = append(p.pending, value)
		if p.seekToken(); p.peek(p.at) != ',' {
			break
		}
		p.at++
	}
	if p.peek(p.at) != closing {
		return p.giveUp()
	}
	p.at++
	p.depth--
	y.style = flow
	return p.adopt(y, mark)
}

// flowKey reads a key and its colon, and moves to the value.
func (p *shortcut) flowKey(parent int) *element {
	start := p.at
	key := p.flowValue(parent)
	p.skipSpaces()
	if !key.isScalar() || p.lineStart > start || p.at-start > longestKey || p.peek(p.at) != ':' || key.style == 0 && !p.blankAt(p.at+1) {
		return p.giveUp()
	}
	p.at++
	p.seekToken()
	return key
}
