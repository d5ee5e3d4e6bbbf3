package setting

import (
	"reflect"
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

func TestEveryAttributeIsDescribed(t *testing.T) {
	for _, table := range manual {
		for _, d := range table.attributes {
			if d.Name == "" || d.Type == "" || d.Doc == "" {
				t.Errorf("%s: %+v lacks a name, a type or a meaning", table.heading, d)
			}
		}
	}
}

func TestTheBlocksOfAnEndShareNoName(t *testing.T) {
	var names []string
	for _, table := range End {
		for _, d := range table.Describe() {
			names = append(names, d.Name)
		}
	}
	if name, found := hcleval.FirstRepeat(names); found {
		t.Errorf("%s is in two blocks", name)
	}
}

// fill makes every number, text and list in a value differ from zero.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.String:
		v.SetString("1")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64, reflect.Uint8, reflect.Float64:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// checkSaved demands a value for every field of a part of a result, but for those
// that do not come from an attribute.
func checkSaved[Saved, T any](t *testing.T, table Table[T], others ...string) {
	t.Helper()
	var value T
	fill(reflect.ValueOf(&value).Elem())
	for field, saved := range reflect.ValueOf(Save[Saved](table, &value)).Fields() {
		if saved.IsZero() != slices.Contains(others, field.Name) {
			t.Errorf("%s: %s is saved as %v", table.Block, field.Name, saved)
		}
	}
}

func TestAResultHasEveryAttribute(t *testing.T) {
	checkSaved[result.Settings](t, Scenario, "Traffic", "Faults", "Fabric", "Latency", "Bandwidth", "NIC")
	checkSaved[result.TrafficSettings](t, Traffic, "Connections", "From", "To")
	checkSaved[result.FaultSettings](t, Fault, "Kind", "Host", "Link", "Switch")
	checkSaved[result.FabricSettings](t, Fabric)
	checkSaved[result.QPSettings](t, QP)
	checkSaved[result.FlowControlSettings](t, FlowControl)
	checkSaved[result.SegmentationSettings](t, Segmentation)
	checkSaved[result.PollingSettings](t, Polling)
}

// A field with no attribute could not be set, and two attributes with one field would overwrite each other.
func TestEachFieldOfAnEndHasOneAttribute(t *testing.T) {
	var full msgr.Settings
	fill(reflect.ValueOf(&full).Elem())
	left := full
	for _, table := range End {
		for _, s := range table.Settings {
			if !s.Same(&left, &full) {
				t.Errorf("%s has the field of another attribute", s.Describe().Name)
			}
			s.clear(&left)
		}
	}
	if left != (msgr.Settings{}) {
		t.Errorf("no attribute sets the fields of %+v that are not zero", left)
	}
}
