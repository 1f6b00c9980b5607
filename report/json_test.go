package report_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/optbuild/optbuild/internal/testkit"
	"github.com/optbuild/optbuild/report"
)

func TestEveryFieldIsInTheSchema(t *testing.T) {
	var r, back report.Report
	testkit.Fill(&r)
	r.Schema = report.Schema
	for i := range 2 {
		r.Calls[i].Cause, r.Findings[i].Kind = report.CauseCost, report.FindingInline
	}
	var out bytes.Buffer
	if err := report.WriteJSON(&out, &r); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &back); err != nil || !reflect.DeepEqual(r, back) {
		t.Errorf("%v: read back %+v", err, back)
	}
	document, err := jsonschema.UnmarshalJSON(&out)
	if err == nil {
		err = jsonschema.NewCompiler().MustCompile("../docs/report.schema.json").Validate(document)
	}
	if err != nil {
		t.Error(err)
	}
}
