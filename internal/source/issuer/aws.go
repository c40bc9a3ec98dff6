package issuer

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/transport"
)

const (
	awsAudience       = "sts.amazonaws.com"
	awsRoleAnnotation = "eks.amazonaws.com/role-arn"
)

// ecrHost captures whether the registry is for FIPS, its region, and its domain.
var ecrHost = regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(-fips)?\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.` +
	`(amazonaws\.com|amazonaws\.com\.cn|amazonaws\.eu|on\.aws|on\.amazonwebservices\.com\.cn)$`)

// dualStackDomains has, for each domain of registries that serve IPv6 too, that of the APIs which do.
var dualStackDomains = map[string]string{"on.aws": "api.aws", "on.amazonwebservices.com.cn": "api.amazonwebservices.com.cn"}

// ecrEndpoints returns the host of ECR's API, and the options that pick the like endpoint of STS.
func ecrEndpoints(host string) (api string, options sts.Options) {
	parts := ecrHost.FindStringSubmatch(host)
	service, domain := "api.ecr", parts[3]
	options.Region = parts[2]
	if dualStack := dualStackDomains[domain]; dualStack != "" {
		service, domain, options.EndpointOptions.UseDualStackEndpoint = "ecr", dualStack, aws.DualStackEndpointStateEnabled
	}
	if parts[1] != "" {
		service, options.EndpointOptions.UseFIPSEndpoint = "ecr-fips", aws.FIPSEndpointStateEnabled
	}
	return service + "." + options.Region + "." + domain, options
}

type ecrToken struct {
	AuthorizationData []struct {
		// AuthorizationToken is base64 of the user name, a colon and the password.
		AuthorizationToken string
		ExpiresAt          float64
	}
}

func (e ecrToken) isComplete() bool { return len(e.AuthorizationData) > 0 }

// loginToECR calls GetAuthorizationToken in the registry's region. One call is not worth the weight of ECR's client.
func (c *Cloud) loginToECR(ctx context.Context, client *http.Client, host string) (transport.Login, *failure.Error) {
	endpoint, options := ecrEndpoints(host)
	options.HTTPClient, options.Retryer = client, aws.NopRetryer{}
	keys, err := c.awsKeys(ctx, options)
	if err != nil {
		return transport.Login{}, err
	}
	body := []byte("{}")
	answer, err := send[ecrToken](ctx, client, exchange{
		method: http.MethodPost, url: "https://" + endpoint + "/", body: body,
		header: http.Header{
			"Content-Type": {"application/x-amz-json-1.1"},
			"X-Amz-Target": {"AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken"},
		},
		advice: "allow ecr:GetAuthorizationToken to the role of " + c.who(),
		sign: func(request *http.Request) error {
			sum := fmt.Sprintf("%x", sha256.Sum256(body))
			return sigv4.NewSigner().SignHTTP(ctx, keys, request, sum, "ecr", options.Region, time.Now())
		},
	})
	if err != nil {
		return transport.Login{}, err
	}
	token := answer.AuthorizationData[0]
	// The registry refuses a token that does not decode.
	decoded, _ := base64.StdEncoding.DecodeString(token.AuthorizationToken)
	username, password, _ := strings.Cut(string(decoded), ":")
	return transport.Login{Username: username, Password: password, Expires: time.Unix(int64(token.ExpiresAt), 0)}, nil
}

func (c *Cloud) awsKeys(ctx context.Context, options sts.Options) (aws.Credentials, *failure.Error) {
	if c.Account == nil {
		return ownAWSKeys(ctx, options.Region)
	}
	annotated, err := c.required(ctx, awsRoleAnnotation)
	if err != nil {
		return aws.Credentials{}, err
	}
	token, err := c.Account.Token(ctx, awsAudience)
	if err != nil {
		return aws.Credentials{}, err
	}
	// These options are all that the client has: it reads neither the environment nor a file.
	service := sts.New(options)
	assumed, cause := service.AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
		RoleArn: &annotated[0], RoleSessionName: new("helmward"), WebIdentityToken: &token,
	})
	what := "STS in " + options.Region
	refused, hasCode := errors.AsType[smithy.APIError](cause)
	response, hasResponse := errors.AsType[*smithyhttp.ResponseError](cause)
	switch {
	case hasCode && hasResponse:
		return aws.Credentials{}, refusal(what, response.HTTPStatusCode(), nil, refused.ErrorCode(),
			fmt.Sprintf("check that the role %s trusts %s", annotated[0], c.Account))
	case cause != nil && (!hasResponse || response.HTTPStatusCode() == 0):
		return aws.Credentials{}, transport.NetworkFailure(what, cause)
	case cause != nil || assumed.Credentials == nil:
		return aws.Credentials{}, failure.Newf(failure.Unreachable, failure.PartCredentials, "%s answered with no token", what)
	}
	return aws.Credentials{
		AccessKeyID:     aws.ToString(assumed.Credentials.AccessKeyId),
		SecretAccessKey: aws.ToString(assumed.Credentials.SecretAccessKey),
		SessionToken:    aws.ToString(assumed.Credentials.SessionToken),
	}, nil
}

// ownAWSKeys uses the SDK's own client, because a node and EKS Pod Identity answer on link-local addresses.
func ownAWSKeys(ctx context.Context, region string) (keys aws.Credentials, _ *failure.Error) {
	loaded, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
	if err == nil {
		keys, err = loaded.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return keys, noOwnIdentity("give its service accounts a role, by " + awsRoleAnnotation + " or by Pod Identity")
	}
	return keys, nil
}
