package testkit

import (
	"reflect"
	"strings"
)

// Fill gives a value to every exported field behind a pointer, and two elements
// to every slice, so that a test notices a field that an encoding lacks.
func Fill(pointer any) { fill(reflect.ValueOf(pointer).Elem(), new(0)) }

func fill(v reflect.Value, next *int) {
	if !v.CanSet() {
		return
	}
	switch *next++; v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(*next))
	case reflect.String:
		v.SetString(strings.Repeat("/x", *next%7+1))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, next)
		}
	}
}
