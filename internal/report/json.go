package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

func writeJSON(w io.Writer, data Data) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(data)
}

// parseJSON reads what writeJSON wrote. It ignores fields that it does not know.
func parseJSON(text []byte) (*Report, error) {
	// The outer fields hide those of the same names, to tell what is absent from what is zero.
	var file struct {
		Report
		Format   *int `json:"format"`
		Compared json.RawMessage
		Results  []struct {
			Result
			Value *float64 `json:"value"`
		} `json:"results"`
	}
	// A field of the wrong type does not end the decoding, so a newer file of any shape shows its version.
	err := json.Unmarshal(text, &file)
	mistyped, decoded := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && (!decoded || mistyped.Field == "format"):
		return nil, damage(text, err)
	case file.Format == nil || *file.Format < 1:
		return nil, errors.New(`this JSON is not Parley's: it lacks a "format" of 1 or more`)
	case *file.Format > Format:
		return nil, fmt.Errorf("its format is %d, and this parley reads %d: use a newer parley", *file.Format, Format)
	case file.Compared != nil:
		return nil, errors.New("this is a comparison: name the files that it was made from")
	case err != nil:
		return nil, damage(text, err)
	case len(file.Results) == 0:
		return nil, errors.New("it holds no results")
	}
	r := file.Report
	r.Format, r.Results = *file.Format, make([]Result, len(file.Results))
	for i, given := range file.Results {
		x := &r.Results[i]
		*x = given.Result
		x.Test, x.Metric, x.Unit = strings.ToLower(strings.TrimSpace(x.Test)), strings.TrimSpace(x.Metric), strings.TrimSpace(x.Unit)
		fault := "has no value"
		if given.Value != nil {
			x.Value = *given.Value
			fault = x.fault()
		}
		if fault != "" {
			return nil, fmt.Errorf("it is damaged: result %d (%q, %q) %s", i+1, x.Test, x.Metric, fault)
		}
		if x.Params == nil {
			x.Params = Params{}
		}
	}
	return &r, nil
}

// fault says what makes the result impossible, if anything does.
func (x Result) fault() string {
	switch {
	case x.Test == "" || x.Metric == "":
		return "lacks its test or its metric"
	case x.Samples < 0 || x.Params["bytes"] < 0 || x.Params["ranks"] < 0:
		return "has a negative count"
	case x.Value < 0 && (x.Metric == "time" || x.Metric == "latency" || x.Unit == "B/s" || x.Unit == "flop/s"):
		return "is negative"
	case slices.ContainsFunc([]float64{x.Value, x.Min, x.Median, x.P99}, isAbsurd):
		return "is too large or too small to be a measurement"
	}
	return ""
}

// isAbsurd keeps out figures whose products and quotients could overflow.
func isAbsurd(x float64) bool { return x != 0 && (math.Abs(x) > 1e100 || math.Abs(x) < 1e-100) }

// damage adds the line to an error from package json.
func damage(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is damaged at line %d: %w", line(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := e.Field[strings.LastIndexByte(e.Field, '.')+1:] // the path to it has the names of Go's types
		return fmt.Errorf("it is damaged at line %d: %q cannot be the %s that stands there", line(e.Offset), field, e.Value)
	}
	return fmt.Errorf("it is damaged: %w", err)
}
