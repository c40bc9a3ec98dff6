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

// ecrHost captures whether the registry is for FIPS, and its region. The second form is the one for IPv6 too.
var ecrHost = regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(-fips)?\.([a-z]{2}(?:-[a-z]+)+-\d+)\.` +
	`(?:amazonaws\.com|amazonaws\.com\.cn|on\.aws|on\.amazonwebservices\.com\.cn)$`)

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
	parts := ecrHost.FindStringSubmatch(host)
	isFIPS, region := parts[1] != "", parts[2]
	keys, err := c.awsKeys(ctx, client, region)
	if err != nil {
		return transport.Login{}, err
	}
	endpoint := "api.ecr." + region + ".amazonaws.com"
	if isFIPS {
		endpoint = "ecr-fips." + region + ".amazonaws.com"
	} else if strings.HasSuffix(host, ".cn") {
		endpoint += ".cn"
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
			return sigv4.NewSigner().SignHTTP(ctx, keys, request, sum, "ecr", region, time.Now())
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

func (c *Cloud) awsKeys(ctx context.Context, client *http.Client, region string) (aws.Credentials, *failure.Error) {
	if c.Account == nil {
		return ownAWSKeys(ctx, region)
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
	service := sts.New(sts.Options{Region: region, HTTPClient: client, Retryer: aws.NopRetryer{}})
	assumed, cause := service.AssumeRoleWithWebIdentity(ctx, &sts.AssumeRoleWithWebIdentityInput{
		RoleArn: &annotated[0], RoleSessionName: new("helmward"), WebIdentityToken: &token,
	})
	what := "STS in " + region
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
