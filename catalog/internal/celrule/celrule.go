// Package celrule evaluates the CEL rule of an olm.constraint as OLM v0 does, but
// within a limit. OLM has none, and its own environment takes no options.
package celrule

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/operator-framework/api/pkg/constraints"
)

// On one bundle, a rule may cost baseCost and costPerValue times the size of the
// bundle's properties. So it can look at each of them dozens of times.
const (
	baseCost     = 10_000
	costPerValue = 100
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable(constraints.PropertiesKey, cel.ListType(cel.MapType(cel.StringType, cel.AnyType))),
		cel.Function("semver_compare", cel.Overload("semver_compare", []*cel.Type{cel.AnyType, cel.AnyType}, cel.IntType,
			cel.BinaryBinding(compareVersions))),
	)
})

func compareVersions(a, b ref.Val) ref.Val {
	first, errFirst := semver.ParseTolerant(fmt.Sprint(a.Value()))
	second, errSecond := semver.ParseTolerant(fmt.Sprint(b.Value()))
	if err := errors.Join(errFirst, errSecond); err != nil {
		return types.WrapErr(err)
	}
	return types.Int(first.Compare(second))
}

// Properties are those of a bundle, ready for any number of rules.
type Properties struct {
	list  ref.Val
	limit int
}

// NewProperties takes each property as its type and its decoded value.
func NewProperties(all []map[string]any) Properties {
	list := types.DefaultTypeAdapter.NativeToValue(all)
	return Properties{list, baseCost + costPerValue*sizeOf(list)}
}

// Rule is a compiled rule. It is safe for concurrent use.
type Rule struct {
	program cel.Program

	mu    sync.Mutex
	meter meter
}

// Compile returns the rule, or why OLM cannot read it.
func Compile(text string) (*Rule, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(text)
	if err := issues.Err(); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n") // the rest draws the rule again
		return nil, errors.New(strings.TrimPrefix(cause, "ERROR: <input>:"))
	}
	if !ast.OutputType().IsExactType(cel.BoolType) {
		return nil, errors.New("cel expressions must have type Bool")
	}
	r := &Rule{}
	r.program, err = env.Program(ast, cel.CustomDecoratorV2(r.meter.attach))
	return r, err
}

// Holds reports whether the rule is true of a bundle. As for OLM, a rule that fails
// is false. So is one that GaveUp, on this bundle or an earlier one.
func (r *Rule) Holds(p Properties) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meter.spent() {
		return false
	}
	r.meter.left = p.limit
	result, _, err := r.program.Eval(map[string]any{constraints.PropertiesKey: p.list})
	return err == nil && result == types.True
}

// GaveUp reports whether the rule has reached the limit on some bundle.
func (r *Rule) GaveUp() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.meter.spent()
}
