"emergency_accounts allow_lockout_of"
