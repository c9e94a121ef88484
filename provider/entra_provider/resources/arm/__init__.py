"""What lives in Azure Resource Manager."""
