package setting

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// Table is the attributes of one kind of block, in the order that plan prints them.
type Table[T any] struct {
	Block    string
	Settings []Setting[T]
}

// Given has the attributes that a spec gave a value, by name.
type Given = map[string]*hcleval.Attribute

// Describe lists the attributes.
func (t Table[T]) Describe() (all []Description) {
	for _, s := range t.Settings {
		all = append(all, s.Describe())
	}
	return all
}

// Schema completes a block's schema with its kind and the names of its attributes.
func (t Table[T]) Schema(schema hcleval.Schema) *hcleval.Schema {
	schema.Kind, schema.Help = t.Block, t.help
	for _, d := range t.Describe() {
		if d.Required {
			schema.Required = append(schema.Required, d.Name)
		} else {
			schema.Optional = append(schema.Optional, d.Name)
		}
	}
	return &schema
}

// Where is the part of the table that passes a test.
func (t Table[T]) Where(keep func(Description) bool) Table[T] {
	t.Settings = slices.DeleteFunc(slices.Clone(t.Settings), func(s Setting[T]) bool { return !keep(s.Describe()) })
	return t
}

// SetDefaults fills in the defaults that depend on nothing.
func (t Table[T]) SetDefaults(into *T) {
	for _, s := range t.Settings {
		s.reset(into)
	}
}

// Read overrides values with those in a block. It also requires the attributes that are named.
func (t Table[T]) Read(block hcleval.Scope, into *T, required ...string) Given {
	given := Given{}
	for _, s := range t.Settings {
		name := s.Describe().Name
		if attr := s.read(block, into, slices.Contains(required, name)); attr != nil {
			given[name] = attr
		}
	}
	return given
}

// DropIdle zeroes what would have no effect, and notes which of the given attributes have one.
func (t Table[T]) DropIdle(ev *hcleval.Evaluator, value *T, given Given) {
	for _, s := range t.Settings {
		dropIf(ev, s, value, given, s.whyIdle(value))
	}
}

func dropIf[T any](ev *hcleval.Evaluator, s Setting[T], value *T, given Given, whyIdle string) {
	if name := s.Describe().Name; !ev.TakesEffect(given[name], whyIdle == "", whyIdle) {
		s.clear(value)
		delete(given, name)
	}
}

// Show gives the values as plan prints them, each as NAME=VALUE.
func (t Table[T]) Show(value *T) (words []string) {
	for _, s := range t.Settings {
		if text, shown := s.show(value); shown {
			words = append(words, s.Describe().Name+"="+text)
		}
	}
	return words
}

// Save copies the values to the part of a result that has fields of the same JSON
// names. It panics if one has none, which a test would find first.
func Save[Saved, T any](t Table[T], value *T) (saved Saved) {
	into := reflect.ValueOf(&saved).Elem()
	for _, s := range t.Settings {
		if v, ok := s.saved(value); ok {
			field := fieldNamed(into, s.Describe().Name)
			field.Set(v.Convert(field.Type()))
		}
	}
	return saved
}

func fieldNamed(of reflect.Value, name string) reflect.Value {
	for field, value := range of.Fields() {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
			return value
		}
	}
	panic(fmt.Sprintf("setting: %v has no field for %s", of.Type(), name))
}
