"""Puts Bob on call. Nothing here mentions Global Administrator."""

import pulumi_entra as entra

on_call = entra.get_group(display_name="On call")
bob = entra.get_user(user_principal_name="bob@example.com")

entra.GroupMember("bob-on-call", group_object_id=on_call.object_id, member_object_id=bob.object_id)
