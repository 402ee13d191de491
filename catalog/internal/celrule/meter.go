package celrule

import (
	"regexp/syntax"

	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// meter charges each step of a rule with the size of the value that it gives. So the
// operands of a step are paid for before it runs.
//
// CEL's own cost limit would not do. It charges afterwards, and only for the top level
// of a list, so it misses a rule that compares [[a, a], [a, a]] nested forty deep.
type meter struct{ left int }

func (m *meter) spent() bool { return m.left < 0 }

// charge ends the evaluation if the cost is more than is left.
func (m *meter) charge(cost int) {
	if m.left -= cost; m.spent() {
		// This is how CEL's library unwinds an evaluation. Eval returns it as an error.
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: "the rule costs too much"})
	}
}

func (m *meter) chargeFor(v ref.Val) ref.Val {
	m.charge(sizeOf(v))
	return v
}

// bytesPerValue is how much text counts as one value.
const bytesPerValue = 16

// sizeOf counts the values in v, at any depth. It takes no longer than making them did,
// since each part of v has been paid for as often as v holds it.
func sizeOf(v ref.Val) int {
	size := 1
	switch v := v.(type) {
	case types.String:
		size += len(v) / bytesPerValue
	case types.Bytes:
		size += len(v) / bytesPerValue
	case traits.MutableLister: // the result of a macro so far, which grows in place
	case traits.Lister:
		for items := v.Iterator(); items.HasNext() == types.True; {
			size += sizeOf(items.Next())
		}
	case traits.Mapper:
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			size += sizeOf(key) + sizeOf(v.Get(key))
		}
	}
	return size
}

// attach returns a step that charges the meter.
func (m *meter) attach(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	switch step := step.(type) {
	case *meteredAttribute: // the planner passes it again for each field that it selects
		return step, nil
	case interpreter.InterpretableAttribute:
		return &meteredAttribute{step, m}, nil
	}
	return &meteredStep{step, m}, nil
}

type meteredStep struct {
	interpreter.InterpretableV2
	meter *meter
}

func (s *meteredStep) Eval(vars interpreter.Activation) ref.Val {
	return s.Exec(interpreter.AsFrame(vars))
}

func (s *meteredStep) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	if call, ok := s.InterpretableV2.(interpreter.InterpretableCall); ok && call.Function() == overloads.Matches {
		s.meter.charge(costOfMatch(call.Args()[0].Exec(frame), call.Args()[1].Exec(frame)))
	}
	return s.meter.chargeFor(s.InterpretableV2.Exec(frame))
}

// costOfMatch is for the one function whose time is the product of its operands.
func costOfMatch(text, pattern ref.Val) int {
	source, _ := pattern.Value().(string) // any other is an error when it is matched
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return 0
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return 0
	}
	return len(program.Inst) * sizeOf(text)
}

// meteredAttribute is a variable, with any fields that are selected from it.
type meteredAttribute struct {
	interpreter.InterpretableAttribute
	meter *meter
}

func (a *meteredAttribute) Eval(vars interpreter.Activation) ref.Val {
	return a.Exec(interpreter.AsFrame(vars))
}

func (a *meteredAttribute) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return a.meter.chargeFor(a.InterpretableAttribute.Exec(frame))
}
