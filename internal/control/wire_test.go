package control

import (
	"reflect"
	"testing"
)

type carrier[T any] struct{}

func (carrier[T]) Call([]T) {}

func TestFingerprintSeesNestedFields(t *testing.T) {
	plain := fingerprint(reflect.TypeFor[carrier[struct{ A *struct{ B int } }]]())
	renamed := fingerprint(reflect.TypeFor[carrier[struct{ A *struct{ C int } }]]())
	retyped := fingerprint(reflect.TypeFor[carrier[struct{ A *struct{ B string } }]]())
	if plain == renamed || plain == retyped {
		t.Errorf("the fingerprints are %s, %s and %s", plain, renamed, retyped)
	}
}
