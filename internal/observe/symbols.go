package observe

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
	"golang.org/x/sys/unix"
)

// symbols names places in a program, from the files that it was loaded from.
type symbols struct {
	files  map[string]*codeFile
	places map[codeAddress]codePlace
}

type codeAddress struct {
	path   string
	offset uint64
}

// codePlace has what a file says of an address. Either may be empty.
type codePlace struct{ function, line string }

type codeFile struct {
	functions []elf.Symbol
	debug     *dwarf.Data // or nil
}

// place is as in "send_one (messenger.c:120)" or, for a stripped file, "ib_send_bw+0x1f2a".
func (s *symbols) place(modules []module, pid word, at site) string {
	address, found := locate(modules, pid, at.at)
	if !found {
		return fmt.Sprintf("%#x", at.at)
	}
	place := s.lookUp(address)
	if outer, found := locate(modules, pid, at.outer); found && strings.HasPrefix(place.function, "ibv_") {
		address, place = outer, s.lookUp(outer)
	}
	offset := fmt.Sprintf("%s+%#x", filepath.Base(address.path), address.offset)
	if place.function == "" {
		return offset
	}
	return fmt.Sprintf("%s (%s)", place.function, cmp.Or(place.line, offset))
}

// locate finds the call that returns to an address.
func locate(modules []module, pid, returnsTo word) (codeAddress, bool) {
	for i := range slices.Backward(modules) {
		if m := &modules[i]; m.pid == pid && m.start < returnsTo && returnsTo <= m.end {
			return codeAddress{unix.ByteSliceToString(m.path[:]), returnsTo - m.base - 1}, true
		}
	}
	return codeAddress{}, false
}

func (s *symbols) lookUp(address codeAddress) codePlace {
	if place, known := s.places[address]; known {
		return place
	}
	if s.files == nil {
		s.files, s.places = map[string]*codeFile{}, map[codeAddress]codePlace{}
	}
	if s.files[address.path] == nil {
		s.files[address.path] = readCodeFile(address.path)
	}
	file := s.files[address.path]
	var place codePlace
	for _, f := range file.functions {
		if f.Value <= address.offset && address.offset < f.Value+f.Size {
			place.function = demangle.Filter(f.Name, demangle.NoParams)
		}
	}
	place.line = file.line(address.offset)
	s.places[address] = place
	return place
}

// readCodeFile gives an empty one for a file that cannot be read.
func readCodeFile(path string) *codeFile {
	// A large server's debug information would take the agent seconds and gigabytes.
	const largestDebugInfo = 64 << 20
	code := new(codeFile)
	file, err := elf.Open(path)
	if err != nil {
		return code
	}
	defer file.Close()
	static, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	code.functions = slices.DeleteFunc(append(dynamic, static...), func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC })
	if info := file.Section(".debug_info"); info != nil && info.Size <= largestDebugInfo {
		code.debug, _ = file.DWARF()
	}
	return code
}

// line is FILE:LINE. Most verbs are inline functions, so it looks for the line that called one.
func (f *codeFile) line(offset uint64) string {
	if f.debug == nil {
		return ""
	}
	entries := f.debug.Reader()
	unit, err := entries.SeekPC(offset)
	if err != nil {
		return ""
	}
	lines, err := f.debug.LineReader(unit)
	var found dwarf.LineEntry
	if err != nil || lines == nil || lines.SeekPC(offset, &found) != nil || found.File == nil {
		return ""
	}
	file, line := found.File.Name, int64(found.Line)
	for _, call := range slices.Backward(f.inlinedAt(entries, offset)) {
		index, _ := call.Val(dwarf.AttrCallFile).(int64)
		if filepath.Base(file) != "verbs.h" || index < 0 || int(index) >= len(lines.Files()) || lines.Files()[index] == nil {
			break
		}
		file = lines.Files()[index].Name
		line, _ = call.Val(dwarf.AttrCallLine).(int64)
	}
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

// inlinedAt reads the rest of a unit for the inlined calls that an address is in, outermost first.
func (f *codeFile) inlinedAt(entries *dwarf.Reader, offset uint64) (calls []*dwarf.Entry) {
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return calls
		}
		if entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := f.debug.Ranges(entry)
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= offset && offset < r[1] }) {
			calls = append(calls, entry)
		}
	}
}
