package collect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// maxReplyBytes bounds one reply.
const maxReplyBytes = 256 << 20

// A sample is one series of an instant query's result.
type sample struct {
	Metric map[string]string
	// Value holds the time, and the value as text.
	Value [2]any
}

// A tooLarge is a failure that a shorter period may cure.
type tooLarge struct{ error }

// query evaluates an expression at one time, through Prometheus's HTTP API.
func (p *Prometheus) query(ctx context.Context, expression string, at time.Time) (samples []sample, warnings []string, err error) {
	address := p.URL.JoinPath("api/v1/query")
	values := address.Query()
	values.Set("query", expression)
	values.Set("time", strconv.FormatInt(at.Unix(), 10))
	address.RawQuery = values.Encode()
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	if p.Token != "" {
		request.Header.Set("Authorization", "Bearer "+p.Token)
	}
	// A redirect leads to a page for logging in, which must not get the token.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
		_ = response.Body.Close() // it was only read
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the query
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, nil, fmt.Errorf("it timed out, with no answer in %s; raise --timeout, or narrow the query with --namespace", p.Timeout)
	case err != nil:
		return nil, nil, fmt.Errorf("it cannot be reached: %w; check the address", err)
	case len(body) > maxReplyBytes:
		return nil, nil, tooLarge{fmt.Errorf("its reply is over %d MiB", maxReplyBytes>>20)}
	}
	return parseReply(response, body)
}

func parseReply(response *http.Response, body []byte) (samples []sample, warnings []string, err error) {
	var reply struct {
		Status, ErrorType, Error string
		Warnings                 []string
		Data                     struct{ Result []sample }
	}
	malformed := json.Unmarshal(body, &reply)
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = fmt.Errorf("it refused the query (%s); put a bearer token that may query in %s", response.Status, TokenVariable)
	case code >= 300 && code < 400:
		err = fmt.Errorf("it redirects (%s) to %.100q; give the address that answers, and any bearer token in %s", response.Status, response.Header.Get("Location"), TokenVariable)
	case reply.ErrorType == "timeout" || code == http.StatusGatewayTimeout:
		err = tooLarge{fmt.Errorf("it timed out (%s): %.200s", response.Status, reply.Error)}
	case reply.Error != "":
		err = fmt.Errorf("it refused the query (%s): %.300s", response.Status, reply.Error)
		if reply.ErrorType == "execution" || strings.Contains(reply.Error, "limit") {
			err = tooLarge{err}
		}
	case malformed != nil || reply.Status != "success":
		err = fmt.Errorf("its reply (%s) is not Prometheus's: %.60q; give the address below which /api/v1/query lies", response.Status, body)
	}
	return reply.Data.Result, reply.Warnings, err
}
