/* address_policy.h: where the broker may connect on someone's behalf. Any thread may ask. */
#pragma once

#include "base/principal.h"
#include "http/ip.h"

typedef struct wsn_address_policy wsn_address_policy;

/* Lists as wsn_networks_parse() reads them, or NULL. */
typedef struct {
    const char *allow; /* consumers.allow: open to every caller */
    const char *deny;  /* consumers.deny: closed to all, whatever `allow` says */
} wsn_address_policy_options;

/* Fails as WSN_BAD_CONFIG. */
wsn_status wsn_address_policy_new(const wsn_address_policy_options *options,
                                  wsn_address_policy **out, wsn_error *err);
void wsn_address_policy_free(wsn_address_policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wsn_address_policy, wsn_address_policy_free)

/* Closes the admin listener, bound at `bound`, to everyone. Call it before the policy is used. */
void wsn_address_policy_protect(wsn_address_policy *policy, const wsn_ip *bound);

/* Judges a resolved address and port. Fails as WSN_ADDRESS_REFUSED, naming the setting. */
wsn_status wsn_address_policy_judge(const wsn_address_policy *policy, const wsn_principal *who,
                                    const wsn_ip *to, wsn_error *err);

/* What can be told without a look-up, for answering Subscribe: that `url` (of any scheme) is
 * well-formed, and the judgement of a numeric host or `localhost`. Fails as above. */
wsn_status wsn_address_policy_judge_url(const wsn_address_policy *policy, const wsn_principal *who,
                                        const char *url, wsn_error *err);
