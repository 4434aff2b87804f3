package daemon

import (
	"fmt"
	"maps"
	"os"
	"os/user"
	"path"
	"slices"
	"strconv"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/repoward/repoward/pkg/api"
	"github.com/repoward/repoward/pkg/fakegithub"
	"github.com/repoward/repoward/pkg/policy"
	"github.com/repoward/repoward/pkg/tools"
)

func methodsOf(service grpc.ServiceDesc) (methods []string) {
	for _, method := range service.Methods {
		methods = append(methods, "/"+service.ServiceName+"/"+method.MethodName)
	}
	for _, stream := range service.Streams {
		methods = append(methods, "/"+service.ServiceName+"/"+stream.StreamName)
	}
	return slices.Sorted(slices.Values(methods))
}

func (h *host) wantEach(socket string, service grpc.ServiceDesc, want codes.Code) {
	h.Helper()
	conn := h.dial(socket)
	for _, method := range methodsOf(service) {
		if err := conn.Invoke(h.Context(), method, new(emptypb.Empty), new(emptypb.Empty)); status.Code(err) != want {
			h.Errorf("%s at %s: %v, want %s", method, socket, err, want)
		}
	}
}

func TestEveryAdminMethodHasARow(t *testing.T) {
	methods := slices.Concat(methodsOf(api.AdminService_ServiceDesc), methodsOf(api.GatewayService_ServiceDesc), methodsOf(api.JobService_ServiceDesc), methodsOf(api.PasskeyService_ServiceDesc))
	if rows := slices.Sorted(maps.Keys(adminMethods)); !slices.Equal(rows, methods) {
		t.Errorf("the rows are %q, and the methods %q", rows, methods)
	}
}

func TestNeitherSocketServesTheOthersMethods(t *testing.T) {
	h := newHost(t, fakegithub.Options{})
	h.start()
	h.wantEach(h.AgentSocket, api.AdminService_ServiceDesc, codes.Unimplemented)
	h.wantEach(h.AdminSocket, api.AgentService_ServiceDesc, codes.Unimplemented)
}

func TestOpeningTheAdminSocketGrantsNothing(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root is always an operator")
	}
	h := newHost(t, fakegithub.Options{}, separatedPolicy...)
	h.start()
	h.wantEach(h.AdminSocket, api.AdminService_ServiceDesc, codes.PermissionDenied)
}

func TestWhoMayCallWhat(t *testing.T) {
	const operatorsGID = 42000
	h := newHost(t, fakegithub.Options{}, append(separatedPolicy,
		fmt.Sprintf(`operators: [%d, "%%%d"]`, operatorUID, operatorsGID), fmt.Sprintf("launchers: [%d]", launcherUID))...)
	d := h.start()
	all := methodsOf(api.AdminService_ServiceDesc)
	runs := []string{api.AdminService_EndRun_FullMethodName, api.AdminService_StartRun_FullMethodName}
	for name, tc := range map[string]struct {
		who peer
		may []string
	}{
		"root":                                {peer{User: policy.UserOf(0, 0)}, all},
		"an operator":                         {peer{User: policy.UserOf(operatorUID, 1)}, all},
		"a member of an operators' group":     {peer{User: policy.UserOf(strangerUID, operatorsGID)}, all},
		"a launcher":                          {peer{User: policy.UserOf(launcherUID, 1)}, runs},
		"a principal":                         {peer{User: policy.UserOf(agentUID, 1)}, nil},
		"a principal in an operators' group":  {peer{User: policy.UserOf(agentUID, operatorsGID)}, nil},
		"a stranger whose gid is an operator": {peer{User: policy.UserOf(strangerUID, operatorUID)}, nil},
	} {
		ctx := grpcpeer.NewContext(t.Context(), &grpcpeer.Peer{Addr: tc.who})
		for _, method := range append(slices.Clone(all), "/repoward.v1.AdminService/WithoutARow") {
			if err := d.authorize(ctx, method); (err == nil) != slices.Contains(tc.may, method) {
				t.Errorf("%s, %s: %v", name, path.Base(method), err)
			}
		}
	}
}

func parsePolicy(t *testing.T, format string, args ...any) *policy.Policy {
	p, err := policy.Parse("policy", fmt.Appendf([]byte("version: 1\nrepos: {allow: [acme/web]}\n"), format, args...), tools.Catalog())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSingleUserMakesOnlyTheDaemonsUserAnOperator(t *testing.T) {
	me := uint32(os.Geteuid())
	p := parsePolicy(t, "single_user: true\nprincipals: {me: {user: %d, role: reader}, other: {user: %d, role: reader}}", me, agentUID)
	for uid, want := range map[uint32]rank{me: operator | gateway, agentUID: nobody, strangerUID: nobody} {
		if got := rankOf(p, peer{User: policy.UserOf(uid, 1)}); got != want {
			t.Errorf("uid %d has rank %d, want %d", uid, got, want)
		}
	}
}

func TestGroupsComeFromTheUserDatabaseToo(t *testing.T) {
	member, err := user.Lookup("daemon")
	if err != nil {
		t.Skip(err)
	}
	uid, _ := strconv.Atoi(member.Uid)
	p := parsePolicy(t, "principals: {bot: {user: %d, role: reader}}\nlaunchers: ['%%%s']", agentUID, member.Gid)
	if got := rankOf(p, peer{User: policy.UserOf(uint32(uid), strangerUID)}); got != launcher {
		t.Errorf("rank %d, want a launcher's", got)
	}
}
