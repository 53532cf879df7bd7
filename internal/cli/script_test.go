package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"floorplan/internal/demo"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"floorplan": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"events":  events,
			"queries": queries,
			"table":   table,
			"log":     log,
			"exits":   exits,
			"field":   field,
		},
	})
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

// events FILE FIRST-DAY DAYS writes the demo's rows, 2,000 a day and a row group.
func events(ts *testscript.TestScript, _ bool, args []string) {
	const rows = 2000
	ts.Check(demo.Write(ts.MkAbs(args[0]), demo.Events(number(ts, args[1]), number(ts, args[2]), rows), rows))
}

// queries FILE (product|finance) DAYS COUNT writes a log of queries on the demo's rows.
func queries(ts *testscript.TestScript, _ bool, args []string) {
	audience := map[string]demo.Audience{"product": demo.Product, "finance": demo.Finance}[args[1]]
	ts.Check(demo.WriteLog(ts.MkAbs(args[0]), audience.Queries(1, number(ts, args[2]), number(ts, args[3]))))
}

// exits CODE COMMAND... runs a command and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// field FILE PATH (==|<|>) VALUE checks a field of a JSON file, or of stdout: field stdout tables.0.name == events
func field(ts *testscript.TestScript, negated bool, args []string) {
	file, path, operator, want := args[0], args[1], args[2], args[3]
	raw := json.RawMessage(ts.ReadFile(file))
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(raw, &list) == nil && i < len(list) {
			raw = list[i]
			continue
		}
		ts.Check(json.Unmarshal(raw, &object))
		if raw = object[key]; raw == nil {
			ts.Fatalf("no field %s in %s", key, path)
		}
	}
	got := string(bytes.Trim(raw, `"`))
	holds := got == want
	if operator != "==" {
		var a, b float64
		_, err := fmt.Sscan(got+" "+want, &a, &b)
		ts.Check(err)
		holds = operator == "<" && a < b || operator == ">" && a > b
	}
	if holds == negated {
		ts.Fatalf("%s is %s", path, got)
	}
}
