package config

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/optbuild/optbuild/internal/toolchain"
)

// Every key with every value, under each header and in each form, must get the same verdict from both.
func TestSchemaAgreesWithTheParser(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../docs/policy.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	shapes := []string{"true", "3", "[1]", "[]"}
	values := map[Setting][]string{
		SetOptimize: {`"no"`}, SetKeep: {`"true"`},
		SetInline:        {`"never"`, `"auto"`, `"always"`, `"often"`},
		SetDisable:       {`["regalloc"]`, `"dse"`},
		SetNoinlineCalls: {`["p.G"]`, `"p.G"`},
		SetGcflags:       {`["-B"]`, `["x.go"]`},
		SetExpect:        {`["inlinable", "inline", "no-escape", "no-bounds-checks"]`, `["fast"]`},
		"when":           {`"linux"`, `""`}, "reason": {`"why"`}, "nosuch": {`"x"`},
	}
	for _, pass := range toolchain.AllPasses() {
		values[SetDisable] = append(values[SetDisable], "["+strconv.Quote(pass)+"]")
	}
	policies := []string{"", "other = 1", "functions = 1", "[profile.p.other]", "[profile.p]", "functions.'p.F' = 1"}
	for _, key := range append(AllSettings[:], "when", "reason", "nosuch") {
		for _, value := range append(values[key], shapes...) {
			for _, form := range []string{"packages.p = { %s }", "functions.'p.F' = [{ %s }]", "[profile.x.functions.p.F]\n%s"} {
				policies = append(policies, fmt.Sprintf(form, string(key)+" = "+value))
			}
		}
	}
	accepted := 0
	for _, policy := range policies {
		var document any
		if _, err := toml.NewDecoder(strings.NewReader(policy)).Decode(&document); err != nil {
			t.Fatal(err)
		}
		_, parseErr := Parse([]byte(policy), FileName, "/work")
		if schemaErr := schema.Validate(document); (schemaErr == nil) != (parseErr == nil) {
			t.Errorf("%s:\nschema: %v\nparser: %v", policy, schemaErr, parseErr)
		} else if parseErr == nil {
			accepted++
		}
	}
	if accepted < 100 {
		t.Errorf("only %d policies were valid", accepted)
	}
}
