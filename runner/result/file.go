package result

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/rdmactl/rdmactl/internal/safefile"
)

// Encode writes the result as its file holds it.
func (r *Result) Encode(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Save writes the result to path. An earlier file there is replaced only once the
// new one is whole and on disk.
func (r *Result) Save(path string) error { return safefile.Write(path, r.Encode) }

// Open reads a result file.
func Open(path string) (*Result, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff")) // an editor may have saved it
	var head struct {
		FormatVersion int `json:"format_version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("%s is cut short, or is not a result file: %w", path, err)
	}
	switch {
	case head.FormatVersion < 1:
		return nil, fmt.Errorf("%s is not a result file: it has no format_version", path)
	case head.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("%s is in format %d, and this rdmactl reads up to %d: upgrade it", path, head.FormatVersion, FormatVersion)
	}
	r := new(Result)
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if r.Status == "" || r.Cases == nil {
		return nil, fmt.Errorf("%s is not a result file: it has no status, or no cases", path)
	}
	return r, nil
}
