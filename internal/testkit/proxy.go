package testkit

import (
	"bytes"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// Proxy serves the module in a folder as v1.0.0 of path, and returns the value for GOPROXY.
func Proxy(source *Dir, path string) string {
	source.T.Helper()
	var archive bytes.Buffer
	if err := zip.CreateFromDir(&archive, module.Version{Path: path, Version: "v1.0.0"}, source.Path); err != nil {
		source.T.Fatal(err)
	}
	proxy := &Dir{T: source.T, Path: source.T.TempDir()}
	for name, content := range map[string]string{
		"list": "v1.0.0\n", "v1.0.0.info": `{"Version":"v1.0.0"}`, "v1.0.0.mod": source.Read("go.mod"), "v1.0.0.zip": archive.String(),
	} {
		proxy.Write(path+"/@v/"+name, content)
	}
	return "file://" + proxy.Path
}
