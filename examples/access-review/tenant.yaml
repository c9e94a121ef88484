# Whoever is on call can activate membership of the group that holds Global Administrator.
users: [emergency@example.com]
groups:
  - {display_name: Tenant Admins, assignable_to_role: true, owners: [carol@example.com]}
  - On call
policies:
  - member_of: Tenant Admins
    activation_rules: {maximum_duration: PT2H, require_multifactor_authentication: true, approvers: [Approvers]}
    eligible_assignment_rules: {expiration_required: false}
assignments:
  - {principal: emergency@example.com, entra_role: Global Administrator}
  - {principal: Tenant Admins, entra_role: Global Administrator}
eligibilities:
  - {principal: On call, member_of: Tenant Admins}
