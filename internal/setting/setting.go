// Package setting declares each attribute of rdmactl's blocks once: its name, type,
// range, default and meaning. All else follows from these tables: which names a block
// accepts, how a value is decoded, what plan prints, the settings in a result, what is
// set on a queue pair, and the tables in the manual.
//
// To add an attribute, give it a field in the struct that its table fills, and an entry in
// the table. If a result keeps its block, it also needs a field with the same JSON name in
// runner/result/settings.go. Then run
// go test ./internal/setting -update, which rewrites the manual's tables.
package setting

import (
	"fmt"
	"reflect"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Description is what the manual, or an editor, says about an attribute.
type Description struct {
	Name        string
	Type, Range string
	Required    bool
	// Default is spelt as in a spec. Otherwise is a default that depends on something, in words.
	Default, Otherwise string
	Doc                string
	Choices            func() []string // nil unless its values are names

	Labs  []plan.LabKind // those that take it, for an attribute of a lab
	Needs pattern.Needs  // for a setting of a connection's end
	Agree Agreement      // likewise
	// For an attribute of a place: WholeHost says that a rail cannot have its own, and ByRail that it takes a list with a value for each.
	WholeHost, ByRail bool
}

// Agreement says which ends must have the same value of a setting.
type Agreement uint8

// The agreements.
const (
	Free         Agreement = iota
	OnConnection           // its two ends
	OnHost                 // the ends on one host, which share their queues
)

// Attribute declares an attribute whose value is a V, in a block that fills a T.
type Attribute[T, V any] struct {
	Name               string
	Type               Type[V]
	Required           bool
	Default, Otherwise string
	Doc                string

	// Field is where the value goes. Without one, the block's own code calls Get.
	Field func(*T) *V
	// Idle, if set, says why the attribute would have no effect, or "" if it would have one.
	Idle func(*T) string
	// Shown, if set, says whether plan prints it. Otherwise plan prints it unless it is zero.
	Shown func(*T) bool
	// Auto says that zero is settled at run time, and is printed as "auto".
	Auto bool

	Labs              []plan.LabKind
	Needs             pattern.Needs
	Agree             Agreement
	WholeHost, ByRail bool
	// OnPath, if set, puts the value where the device will set it on a queue pair.
	OnPath func(*verbs.Path, V)
}

// Setting is an Attribute of any type of value.
type Setting[T any] interface {
	Describe() Description
	// Same reports whether two blocks have the same value of it.
	Same(a, b *T) bool

	reset(*T)
	clear(*T)
	read(s hcleval.Scope, into *T, required bool) *hcleval.Attribute
	whyIdle(*T) string
	show(*T) (text string, shown bool)
	saved(*T) (value reflect.Value, saved bool)
	putOnPath(*T, *verbs.Path)
}

// Describe implements Setting.
func (a Attribute[T, V]) Describe() Description {
	d := Description{
		Name: a.Name, Type: a.Type.Name, Range: a.Type.Range, Required: a.Required, Default: a.Default, Otherwise: a.Otherwise,
		Doc: a.Doc, Choices: a.Type.Choices, Labs: a.Labs, Needs: a.Needs, Agree: a.Agree, WholeHost: a.WholeHost, ByRail: a.ByRail,
	}
	if a.Auto && d.Otherwise == "" {
		d.Otherwise = "automatic"
	}
	return d
}

// Get evaluates the attribute in a block. If it is not given, the value is the default.
func (a Attribute[T, V]) Get(s hcleval.Scope) hcleval.Option[V] { return a.GetWith(s, a.Type.Parse) }

// GetWith is Get for an attribute whose parser depends on the rest of the spec.
func (a Attribute[T, V]) GetWith(s hcleval.Scope, parse hcleval.Parser[V]) hcleval.Option[V] {
	if a.Required {
		return hcleval.Need(s, a.Name, parse)
	}
	o := hcleval.Get(s, a.Name, parse)
	if !o.Given() {
		o.Value = a.fallback()
	}
	return o
}

// fallback panics for a default that its own type refuses, which a test would find first.
func (a Attribute[T, V]) fallback() (value V) {
	if a.Default == "" {
		return value
	}
	value, err := a.Type.Parse(cty.StringVal(a.Default))
	if err != nil {
		panic(fmt.Sprintf("setting: the default of %s: %v", a.Name, err))
	}
	return value
}

// Same implements Setting.
func (a Attribute[T, V]) Same(x, y *T) bool {
	return a.Field == nil || reflect.DeepEqual(a.Field(x), a.Field(y))
}

func (a Attribute[T, V]) reset(t *T) {
	if a.Field != nil && a.Default != "" {
		*a.Field(t) = a.fallback()
	}
}

func (a Attribute[T, V]) clear(t *T) {
	if a.Field != nil {
		*a.Field(t) = *new(V)
	}
}

func (a Attribute[T, V]) read(s hcleval.Scope, into *T, required bool) *hcleval.Attribute {
	if a.Field == nil {
		return nil
	}
	get := hcleval.Get[V]
	if required || a.Required {
		get = hcleval.Need[V]
	}
	var doubt string
	o := get(s, a.Name, func(v cty.Value) (V, error) {
		if a.Type.Doubt != nil {
			doubt = a.Type.Doubt(v)
		}
		return a.Type.Parse(v)
	})
	if o.Given() && doubt != "" {
		s.Warnf(o.Attr.At, a.Name+" %s.", doubt) // a place gets one warning for each format
	}
	*a.Field(into) = o.Or(*a.Field(into))
	return o.Attr
}

func (a Attribute[T, V]) whyIdle(t *T) string {
	if a.Idle == nil {
		return ""
	}
	return a.Idle(t)
}

func (a Attribute[T, V]) isZero(t *T) bool {
	v := reflect.ValueOf(a.Field(t)).Elem()
	return v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0
}

func (a Attribute[T, V]) isShown(t *T) bool {
	switch {
	case a.Field == nil:
		return false
	case a.Shown != nil:
		return a.Shown(t)
	}
	return a.Auto || !a.isZero(t)
}

func (a Attribute[T, V]) show(t *T) (string, bool) {
	switch {
	case !a.isShown(t):
		return "", false
	case a.Auto && a.isZero(t):
		return "auto", true
	case a.Type.Show != nil:
		return a.Type.Show(*a.Field(t)), true
	}
	return fmt.Sprint(*a.Field(t)), true
}

func (a Attribute[T, V]) saved(t *T) (reflect.Value, bool) {
	switch {
	case a.Field == nil || a.isZero(t) && !a.isShown(t):
		return reflect.Value{}, false
	case a.Type.Save != nil:
		return reflect.ValueOf(a.Type.Save(*a.Field(t))), true
	}
	return reflect.ValueOf(*a.Field(t)), true
}

func (a Attribute[T, V]) putOnPath(t *T, path *verbs.Path) {
	if a.OnPath != nil {
		a.OnPath(path, *a.Field(t))
	}
}

func always[T any](*T) bool { return true }
func never[T any](*T) bool  { return false }

// unless is for Idle: it gives the reason unless the attribute applies.
func unless(applies bool, why string) string {
	if applies {
		return ""
	}
	return why
}
