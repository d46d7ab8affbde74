package stream

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

func itemsOf(split func(io.Reader, func(*Item) error) error, text string) (string, error) {
	var items []string
	err := split(iotest.OneByteReader(strings.NewReader(text)), func(it *Item) error {
		if it.Wraps {
			return it.Decode(new(any))
		}
		items = append(items, fmt.Sprintf("%d:%s%s", it.Line, it.List.Text("kind"), strings.ReplaceAll(string(it.JSON), "\n", "")))
		return it.Decode(new(any))
	})
	return strings.Join(items, " "), err
}

func TestJSONWrappers(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": \"x\\\\\"}\n{\"a\": [1, {\"b\": \"]\\\"\"}]}":           `1:{"a":"x\\"} 2:{"a":[1,{"b":"]\""}]}`,
		"[\n[{}], {\"jobs\": [\n{\"a\": null}]}]":                        `2:{} 3:{"a":null}`,
		`{"body": {"kind": "PodList", "items": [{"a": 1}], "more": {}}}`: `1:PodList{"a":1}`,
		`{"metadata": {}, "items": null}`:                                ``,
	} {
		if got, err := itemsOf(JSON, text); got != want || err != nil {
			t.Errorf("%s gives %s, %v", text, got, err)
		}
	}
}

func TestYAML(t *testing.T) {
	got, err := itemsOf(YAML, "kind: List\nitems:\n- &x {a: 1, b: \"2\"}\n- {<<: *x, a: 2026-03-02}\n---\n---\nc: [~, true, .inf]\n")
	if want := `3:List{"a":1,"b":"2"} 4:List{"a":"2026-03-02","b":"2"} 7:{"c":[null,true,".inf"]}`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestFaultsHaveTheirLine(t *testing.T) {
	bomb := "a0: &a0 [" + strings.Repeat("x", 1000) + "]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%[3]d]\n", i, i, i-1)
	}
	for _, c := range []struct {
		split      func(io.Reader, func(*Item) error) error
		text, want string
	}{
		{JSON, "[{\"a\":\n{\"b\":\n1 2}}]", "line 3: this is not valid JSON"},
		{JSON, "[{},\n{\"a\": \"x", "line 2: the JSON is cut short"},
		{JSON, "[{}\n{}]", "line 2: this is not valid JSON"},
		{JSON, `{"a":` + strings.Repeat("[", 300), "more than 200 deep"},
		{JSON, strings.Repeat("[", 300), "more than 8 deep"},
		{YAML, "a: 1\na: 2\n", `line 2: "a" is given twice`},
		{YAML, "a: &a [*a]\n", "more than 200 deep"},
		{YAML, bomb, "aliases expand this file"},
	} {
		if _, err := itemsOf(c.split, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.text, err, c.want)
		}
	}
}

// FuzzJSON holds that a value means the same to the splitter as to encoding/json.
func FuzzJSON(f *testing.F) {
	f.Add(`[1, "a\"", {"b": null}]`)
	f.Fuzz(func(t *testing.T, value string) {
		text := `{"v": ` + value + `}`
		var want any
		var got []any
		invalid := json.Unmarshal([]byte(text), &want)
		err := JSON(strings.NewReader(text), func(it *Item) error {
			got = append(got, nil)
			return it.Decode(&got[len(got)-1])
		})
		if invalid != nil || len(value) > MaxDepth || strings.Contains(value, "items") || strings.Contains(value, "jobs") || strings.Contains(value, "body") {
			return
		}
		if err != nil || !reflect.DeepEqual(got, []any{want}) {
			t.Fatalf("%s gives %v, %v", text, got, err)
		}
	})
}

func FuzzYAML(f *testing.F) {
	f.Add("items:\n- &x {a: 1}\n- {<<: [*x], b: [c]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		_ = YAML(strings.NewReader(text), func(it *Item) error {
			if !json.Valid(it.JSON) {
				t.Fatalf("%q gives %s", text, it.JSON)
			}
			return nil
		})
	})
}
