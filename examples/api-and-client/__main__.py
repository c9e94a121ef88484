import pulumi

import pulumi_entra as entra

site = pulumi.Config().require("site")

api = entra.ApplicationRegistration("api", display_name="Orders API")
uri = entra.ApplicationIdentifierUri(
    "api", application_id=api.id, identifier_uri=pulumi.Output.format("api://{0}", api.client_id)
)
read = entra.ApplicationPermissionScope(
    "read",
    application_id=api.id,
    scope_id="7b1f3c52-9d0e-4a67-8c21-5e4f6a7b8c90",
    value="Orders.Read",
    admin_consent_display_name="Read orders",
    admin_consent_description="Read the orders of the signed-in user.",
)
export = entra.ApplicationAppRole(
    "export",
    application_id=api.id,
    role_id="c4e8a1d6-2b73-4f59-9a08-1d2c3b4a5f6e",
    value="Orders.Export",
    display_name="Export orders",
    description="Export all orders, without a user.",
    allowed_member_types=["Application"],
)
api_principal = entra.ServicePrincipal("api", client_id=api.client_id)

shop = entra.ApplicationRegistration("shop", display_name="Shop")
entra.ApplicationRedirectUris("shop", application_id=shop.id, type="Web", redirect_uris=[f"{site}/signin"])
entra.ApplicationApiAccess(
    "orders",
    application_id=shop.id,
    api_client_id=api.client_id,
    scope_ids=[read.scope_id],
    role_ids=[export.role_id],
)
shop_principal = entra.ServicePrincipal("shop", client_id=shop.client_id)

# Asking grants nothing. These two are what "Grant admin consent" does in the portal.
entra.ServicePrincipalDelegatedPermissionGrant(
    "read",
    service_principal_object_id=shop_principal.object_id,
    resource_service_principal_object_id=api_principal.object_id,
    claim_values=[read.value],
)
entra.AppRoleAssignment(
    "export",
    principal_object_id=shop_principal.object_id,
    resource_object_id=api_principal.object_id,
    app_role_id=export.role_id,
)

pulumi.export("audience", uri.identifier_uri)
pulumi.export("shop_client_id", shop.client_id)
