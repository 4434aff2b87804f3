package github

import (
	"reflect"
	"time"
)

// weigh returns about how many bytes a decoded reply points to. The size of its JSON is no
// guide: a comparison that is read for its commits comes with megabytes of patches.
func weigh(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() && v.Type() != reflect.TypeFor[*time.Location]() { // which all times share
			return int(v.Elem().Type().Size()) + weigh(v.Elem())
		}
	case reflect.Slice:
		bytes = v.Cap() * int(v.Type().Elem().Size())
		for i := range v.Len() {
			bytes += weigh(v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			bytes += int(key.Type().Size()+value.Type().Size()) + weigh(key) + weigh(value)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			bytes += weigh(v.Field(i))
		}
	default:
	}
	return bytes
}
