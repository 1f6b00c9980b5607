package toolchain

// GenericHolders returns the exported names of a standard package whose types
// lead to a generic type with methods. A package that so much as mentions one
// compiles those methods. The list is that of all supported releases together.
//
// It overlooks atomic.Pointer, unique.Handle and weak.Pointer, which even
// os.File leads to: optimized callers inline their methods.
func GenericHolders(importPath string) []string {
	switch importPath {
	case "database/sql":
		return []string{"Null"}
	case "encoding/json/v2":
		return []string{
			"JoinMarshalers", "JoinUnmarshalers", "MarshalFunc", "MarshalToFunc", "Marshalers",
			"UnmarshalFromFunc", "UnmarshalFunc", "Unmarshalers", "WithMarshalers", "WithUnmarshalers",
		}
	case "expvar":
		return []string{"Map", "NewMap"}
	case "hash/maphash":
		return []string{"ComparableHasher"}
	case "net/http":
		return []string{"CrossOriginProtection", "DefaultServeMux", "NewCrossOriginProtection", "NewServeMux", "ServeMux"}
	case "net/http/httptest":
		return []string{"NewServer", "NewTLSServer", "NewTestServer", "NewUnstartedServer", "Server"}
	case "net/rpc":
		return []string{"DefaultServer", "NewServer", "Server"}
	case "sync":
		return []string{"Map"}
	}
	return nil
}
