//go:build unix

package debug

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/optbuild/optbuild/internal/testkit"
)

func TestOnlyTheFunctionAtTheBreakpointIsUnoptimized(t *testing.T) {
	d, temp := slowShapes(t), t.TempDir()
	d.Run("go", "build", "-o", "unoptimized", "-gcflags=./...=-N -l", ".")
	s := serve(d.With("GOTMPDIR="+temp), "optbuild", "debug", "--headless", "--break", at(d, "shapes/shapes.go", "plain"), ".")
	if !strings.HasPrefix(s.address, "127.0.0.1:") {
		t.Errorf("it serves at %s", s.address)
	}

	folders, _ := os.ReadDir(temp)
	binary := temp + "/" + folders[0].Name() + "/app"
	const plain, other = "example.com/app/shapes.Plain", "example.com/app/shapes.Closure"
	if got := d.Code(binary, plain); !slices.Equal(got, d.Code("unoptimized", plain)) {
		t.Errorf("Plain is not as under -N -l:\n%s", got)
	}
	if got := d.Disassemble(binary, other); len(got) > 0 || len(d.Disassemble("unoptimized", other)) == 0 {
		t.Errorf("Closure is no longer inlined: %s", got)
	}

	if err := s.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := s.Wait(); err != nil {
		t.Error(err)
	}
	testkit.NothingLeft(t, temp)
}

const echo = `
-- cmd/my app/go.mod --
module example.com/echo.v2

go 1.26
-- cmd/my app/main.go --
package main

import "os"

type T struct{ n int }

func init() { println("starting") }

func (t *T) each(words []string) {
	show := func(word string) {
		t.n++
		println("word", word)
	}
	for _, word := range words {
		show(word)
	}
}

func unused() {
	println("never")
}

func main() {
	// No code here.
	dir, _ := os.Getwd()
	new(T).each(append(os.Args[1:], dir))
}
-- cmd/my app/main_test.go --
package main

import (
	"os"
	"testing"
)

func TestEach(t *testing.T) {
	dir, _ := os.Getwd()
	new(T).each([]string{dir})
}

func TestOther(t *testing.T) { new(T).each([]string{"other"}) }
-- cmd/my app/sub/sub.go --
package sub
`

func echoProgram(t *testing.T) *testkit.Dir {
	slow(t)
	return withDelve(t, testkit.Module(t, echo).In("cmd/my app"))
}

func TestArgumentsInitFileAndCleanUp(t *testing.T) {
	d, temp := echoProgram(t).In("sub"), t.TempDir()
	d.Write("my commands", "print words\nclearall\n")
	// Standard input is empty and no terminal, so Delve ends after the file.
	r := d.With("GOTMPDIR="+temp).Run("optbuild", "debug", "--break", "main.T.each", "--init", "my commands", "..", "--", "--break", "a b")
	testkit.Contains(t, r.Stdout, "main.(*T).each()", `"--break",`, `"a b",`)
	testkit.NothingLeft(t, temp)

	out := typeInto(d, "continue\n", "optbuild", "debug", "--dlv-flag=--wd="+temp, "..")
	testkit.Contains(t, out, "everything is optimized", "word "+temp)
}

func TestKindsOfBreakpoint(t *testing.T) {
	d := echoProgram(t)
	out := typeInto(d, "continue\ncontinue\nprint word\nrestart\ncontinue\n", "optbuild", "debug",
		"--break", "main.init", "--break", "main.(*T).each.func1", "--break", "main.ma*", "--break", "runtime.gopanic", ".", "--", "first")
	var stops []string
	for _, m := range regexp.MustCompile(`> \[Breakpoint \d\] (\S+)\(\)`).FindAllStringSubmatch(out, -1) {
		stops = append(stops, m[1])
	}
	if want := []string{"main.init.0", "main.main", "main.(*T).each.func1", "main.init.0"}; !slices.Equal(stops, want) {
		t.Errorf("stopped at %q, want %q:\n%s", stops, want, out)
	}
	testkit.Contains(t, out, `"first"`, "runtime.gopanic stays as it is", "for runtime.gopanic()")
}

func TestTestsRunInTheirFolder(t *testing.T) {
	d := echoProgram(t)
	out := typeInto(d.In("sub"), "locals\nclearall\ncontinue\n", "optbuild", "debug", "--test", "-run", "Each", "--break", "main.T.each", "..", "--", "-test.v")
	testkit.Contains(t, out, "> [Breakpoint 1] example.com/echo%2ev2.(*T).each()", "word "+d.Path+"\n", "--- PASS: TestEach")
	if strings.Contains(out, "TestOther") || strings.Contains(out, "optimized") {
		t.Errorf("got:\n%s", out)
	}
}

func TestPolicyProfileAndChanged(t *testing.T) {
	d := slowShapes(t)
	const file = "shapes/shapes.go"
	expectDebuggable := func(args ...string) {
		t.Helper()
		out := typeInto(d, "break "+at(d, file, "plain result")+"\ncontinue\nlocals\n", "optbuild", append([]string{"debug"}, args...)...)
		if !strings.Contains(out, "unused = 12\n") || strings.Contains(out, "optimized") {
			t.Errorf("%q:\n%s", args, out)
		}
	}
	d.Write("optbuild.toml", "[profile.debug.functions]\n\"shapes.Plain\" = { optimize = false }\n")
	expectDebuggable("--profile", "debug")

	d.Run("git", "init", "-q")
	d.Run("git", "add", ".")
	d.Run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "-qm", "start")
	d.Write(file, strings.Replace(d.Read(file), "total - size", "-size + total", 1))
	expectDebuggable("--changed")
}

func TestTrimpathIsTurnedOff(t *testing.T) {
	d := slowShapes(t).With("GOFLAGS=-trimpath -buildvcs=false")
	r := d.Run("optbuild", "debug", "--break", at(d, "shapes/shapes.go", "plain"))
	testkit.Contains(t, r.Stderr, "without -trimpath")
	testkit.Contains(t, r.Stdout, "> [Breakpoint 1]", "// plain")
}

func TestHeadlessRunsOnWithContinue(t *testing.T) {
	d := echoProgram(t)
	s := serve(d, "optbuild", "debug", "--listen", "unix:socket", "--dlv-flag=--continue", "--break", "main.go:12", ".", "--", "first")
	// The second client halts the program if it is not there yet.
	out := typeInto(d, "breakpoints\nexit\nn\n", dlv(t), "connect", "unix:"+s.address)
	testkit.Contains(t, out, "main.go:12")
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, s.rest)
	if err := s.Wait(); err != nil {
		t.Error(err)
	}
}

func TestSignalsLeaveNothingBehind(t *testing.T) {
	d := echoProgram(t)
	d.Write("main.go", "package main\nimport (\"os\"; \"time\")\nfunc main() {\nos.Stdout.WriteString(\"running\\n\")\ntime.Sleep(time.Minute)\n}\n")
	d.Write("commands", "continue\n")
	for _, tt := range []struct {
		signal syscall.Signal
		args   string
	}{
		{syscall.SIGHUP, "--init commands"},
		{syscall.SIGTERM, "--init commands"},
		{syscall.SIGHUP, "--headless --dlv-flag=--continue"},
	} {
		temp := t.TempDir()
		state := d.With("GOTMPDIR="+temp).Signal(tt.signal, "running", strings.Fields("debug "+tt.args)...)
		if state.EndedBy != tt.signal {
			t.Errorf("%s: %v ended it with %v", tt.args, tt.signal, state)
		}
		testkit.NothingLeft(t, temp)
	}
}

func TestEditorThatPollsWaitsForTheBreakpoints(t *testing.T) {
	d := slowShapes(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := taken.Addr().String()
	testkit.Contains(t, d.Expect(1, "optbuild", "debug", "--listen", address).Stderr, "--listen", "in use")
	taken.Close()

	// This Delve takes its time to set the breakpoints.
	d.Write("slow/dlv", "#!/bin/sh\n[ $1 = connect ] && sleep 1\nexec '"+dlv(t)+"' \"$@\"\n")
	d.Run("chmod", "+x", "slow/dlv")
	cmd := d.With("PATH="+d.Join("slow")+":"+os.Getenv("PATH")).Command("optbuild", "debug", "--listen", address, "--break", "shapes.Plain")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }() // for when the test fails
	for start := time.Now(); time.Since(start) < 5*time.Minute; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
	}
	e := connect(t, address, object{"request": "attach", "mode": "remote"})
	if stack := e.resume("configurationDone"); len(stack) == 0 || !strings.HasSuffix(stack[0].Name, "shapes.Plain") {
		t.Errorf("it stopped at %v", stack)
	}
	e.stop()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestRefusals(t *testing.T) {
	d := echoProgram(t)
	for _, tt := range []struct {
		code int
		args string
		want string
	}{
		{2, "-ldflags=-w", "-w in -ldflags"},
		{2, "-ldflags=all=-s", "-s in -ldflags"},
		{2, "--break main.go", "give a line"},
		{2, "--break main.go:4", "not inside a function"},
		{2, "--break main.go:24", "the next line with code is 25"},
		{2, "--break main.unused", "nothing calls"},
		{2, "--break main.T.eacc", "did you mean"},
		{2, "--break each", "PKG.NAME"},
		{2, "--break main_test.go:9", "not part of this build"},
		{2, "--init nowhere", "--init"},
		{2, "--dlv-flag=--headless", "optbuild debug itself"},
		{2, "--listen 2345", "HOST:PORT"},
		{2, "-o app", "takes no -o"},
		{2, "-run X", "is for --test"},
		{2, ". word", "after --"},
		{2, "./sub", "not a main package"},
		{1, "--test ./sub", "no tests"},
		{1, "./nowhere", "nowhere"},
		{1, "--headless --dlv-flag=--wd=nowhere", "could not launch process"},
	} {
		r := d.Expect(tt.code, "optbuild", strings.Fields("debug "+tt.args)...)
		testkit.Contains(t, r.Stderr, tt.want)
	}
	testkit.Contains(t, d.With("GOFLAGS=-ldflags=-s").Expect(2, "optbuild", "debug").Stderr, "GOFLAGS")
	testkit.Contains(t, d.With("PATH="+t.TempDir()).Expect(1, "optbuild", "debug").Stderr, "go install github.com/go-delve/delve/cmd/dlv@")
}

// A recipe is one of the VS Code files that the manual shows.
type recipe struct {
	Tasks []struct {
		Label, Command string
		Args           []string
	}
	Configurations []object
}

// recipes reads the manual's JSON, with VS Code's variables replaced.
func recipes(t *testing.T, variables ...string) (all recipe) {
	manual := (&testkit.Dir{T: t, Path: testkit.Root()}).Read("docs/debugging.md")
	for _, block := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		var r recipe
		if err := json.Unmarshal([]byte(strings.NewReplacer(variables...).Replace(block[1])), &r); err != nil {
			t.Fatal(err)
		}
		all.Tasks, all.Configurations = append(all.Tasks, r.Tasks...), append(all.Configurations, r.Configurations...)
	}
	if len(all.Tasks) != 1 || len(all.Configurations) != 2 {
		t.Fatalf("the manual has %+v", all)
	}
	return all
}

func TestVSCodeRecipes(t *testing.T) {
	d := slowShapes(t)
	const file = "shapes/shapes.go"
	r := recipes(t, "${file}", d.Join(file), "${workspaceFolder}", d.Path, "./cmd/app", ".")
	stopInPlain := func(e *editor) {
		t.Helper()
		if !e.setBreakpoints(d.Join(file), lineOf(d, file, "plain result")) {
			t.Fatal("the breakpoint was refused")
		}
		stack := e.resume("configurationDone")
		title, variables := e.variables(stack[0])
		if title != "Locals" || !slices.Contains(variables, "unused = 12") || stack[1].Name != "main.main" {
			t.Errorf("%s: %q in %v", title, variables, stack)
		}
		if title, _ := e.variables(stack[1]); !strings.Contains(title, "optimized") {
			t.Errorf("the caller's pane is titled %q", title)
		}
		e.stop()
	}

	task, launch, attach := r.Tasks[0], r.Configurations[0], r.Configurations[1]
	if launch["preLaunchTask"] != task.Label {
		t.Errorf("%v does not run %s", launch, task.Label)
	}
	d.Run(task.Command, task.Args...)
	stopInPlain(connect(t, serve(d, dlv(t), "dap", "--listen=127.0.0.1:0").address, launch))

	s := serve(d, "optbuild", "debug", "--headless", "--optnone", file, ".")
	stopInPlain(connect(t, s.address, attach))
	_, _ = io.Copy(io.Discard, s.rest)
	if err := s.Wait(); err != nil {
		t.Error(err)
	}
}
