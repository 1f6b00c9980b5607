package verify

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// A usage is what a function's source says about its variables. The optimizer
// keeps a small variable in registers unless its address is taken. So one that is
// on the stack without that excuse proves that the function is not optimized.
type usage struct {
	// smallParameter names a parameter that fits in registers and has no excuse to
	// leave them, if there is one. It is early if none before it can have used them up.
	smallParameter string
	early          bool
	// excused holds the names whose address may be taken.
	excused map[string]bool
	// resultsExcused is true if the unnamed results may be captured.
	resultsExcused bool
}

// unexcused returns one of the variables that has no reason to be on the stack.
func (u *usage) unexcused(variables []string) (string, bool) {
	for _, name := range variables {
		switch {
		case strings.HasPrefix(name, "~r") && !u.resultsExcused:
			return "its result", true
		case token.IsIdentifier(name) && !u.excused[name]:
			return "its variable " + name, true
		}
	}
	return "", false
}

// A sourceFile holds the function declarations of a file, by the line that the
// binary would give them.
type sourceFile map[int]*ast.FuncDecl

// parseSource returns nothing for a file that it cannot read: that only loses evidence.
func parseSource(path string) sourceFile {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, nil, parser.SkipObjectResolution)
	if err != nil && file == nil {
		return nil
	}
	declarations := sourceFile{}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil {
			declarations[fset.Position(f.Pos()).Line] = f
		}
	}
	return declarations
}

// usageOf works by name and without types, so it excuses more than the compiler does.
func usageOf(f *ast.FuncDecl) *usage {
	u := &usage{excused: map[string]bool{}}
	// A closure captures by address what is written more than once, and the body
	// of any range loop may be a closure.
	captured, writes := map[string]bool{}, map[string]int{}
	write := func(times int, targets ...ast.Expr) {
		for _, target := range targets {
			if id, ok := ast.Unparen(target).(*ast.Ident); ok {
				writes[id.Name] += times
			}
		}
	}
	capture := func(body *ast.BlockStmt) {
		u.resultsExcused = true
		for n := range ast.Preorder(body) {
			if id, ok := n.(*ast.Ident); ok {
				captured[id.Name] = true
			}
		}
	}
	parameters := slices.Concat(fields(f.Recv), fields(f.Type.Params))
	for _, p := range parameters {
		write(1, p.name)
	}
	for _, result := range fields(f.Type.Results) {
		// Any return writes them.
		u.excused[result.name.Name] = true
	}
	for n := range ast.Preorder(f.Body) {
		switch n := n.(type) {
		case *ast.UnaryExpr:
			if id, ok := ast.Unparen(n.X).(*ast.Ident); ok && n.Op == token.AND {
				u.excused[id.Name] = true
			}
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				write(1, n.Lhs...)
			} else {
				write(2, n.Lhs...)
			}
		case *ast.ValueSpec:
			for _, name := range n.Names {
				write(1, name)
			}
		case *ast.IncDecStmt:
			write(2, n.X)
		case *ast.RangeStmt:
			write(2, n.Key, n.Value)
			capture(n.Body)
		case *ast.FuncLit:
			capture(n.Body)
		}
	}
	for name := range captured {
		u.excused[name] = u.excused[name] || writes[name] > 1
	}

	i := slices.IndexFunc(parameters, func(p field) bool { return isSmall(p.typ) && p.name.Name != "_" && !u.excused[p.name.Name] })
	if i >= 0 {
		// Two small parameters always get registers, but not after one of unknown size.
		u.smallParameter, u.early = parameters[i].name.Name, i == 0 || i == 1 && isSmall(parameters[0].typ)
	}
	return u
}

type field struct {
	name *ast.Ident
	typ  ast.Expr
}

func fields(list *ast.FieldList) (all []field) {
	if list == nil {
		return nil
	}
	for _, f := range list.List {
		if len(f.Names) == 0 {
			all = append(all, field{ast.NewIdent("_"), f.Type})
		}
		for _, name := range f.Names {
			all = append(all, field{name, f.Type})
		}
	}
	return all
}

// isSmall reports whether a type takes at most three registers, and has no
// method that could take a variable's address unseen.
func isSmall(t ast.Expr) bool {
	switch t := t.(type) {
	case *ast.StarExpr, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType, *ast.Ellipsis:
		return true
	case *ast.ArrayType:
		return t.Len == nil
	case *ast.Ident:
		return predeclared(t.Name)
	}
	return false
}

func predeclared(name string) bool {
	switch name {
	case "bool", "string", "error", "any", "byte", "rune", "uintptr", "float32", "float64",
		"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64":
		return true
	}
	return false
}
