package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// interpreter runs each JSON string that it reads in one namespace, and answers with what that printed.
const interpreter = `
import contextlib, io, json, sys, traceback
names = {}
for line in sys.stdin:
    printed, failure = io.StringIO(), ""
    try:
        with contextlib.redirect_stdout(printed):
            exec(json.loads(line), names)
    except Exception:
        failure = traceback.format_exc()
    print(json.dumps({"Printed": printed.getvalue(), "Failure": failure}), flush=True)
`

// session is a Python process that lasts for a test, so that its libraries are imported once.
type session struct {
	code    *json.Encoder
	answers *json.Decoder
}

// startSession starts the Python that a peer's variable names, and runs files of testdata in it.
func startSession(t testing.TB, variable string, scripts ...string) session {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), peer(t, variable), "-c", interpreter)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	s := session{json.NewEncoder(in), json.NewDecoder(out)}
	for _, script := range scripts {
		s.run(t, "exec(open(%q).read())", "testdata/"+script)
	}
	return s
}

// run takes Sprintf's arguments, fails the test on an exception, and gives what the code printed.
func (s session) run(t testing.TB, format string, args ...any) string {
	t.Helper()
	var answer struct{ Printed, Failure string }
	if err := s.code.Encode(fmt.Sprintf(format, args...)); err != nil {
		t.Fatal(err)
	}
	if err := s.answers.Decode(&answer); err != nil || answer.Failure != "" {
		t.Fatalf("%v\n%s%s", err, answer.Printed, answer.Failure)
	}
	return strings.TrimSpace(answer.Printed)
}

// expect fails the test unless a Python expression prints as wanted.
func (s session) expect(t testing.TB, expression, want string) {
	t.Helper()
	if got := s.run(t, "print(%s)", expression); got != want {
		t.Errorf("%s is %s, want %s", expression, got, want)
	}
}
