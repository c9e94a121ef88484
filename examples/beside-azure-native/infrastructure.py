"""What azure-native makes. Only the two `ignore_changes` have to do with pulumi-entra."""

import pulumi
from pulumi_azure_native import apimanagement, compute, network, resources

config = pulumi.Config()

group = resources.ResourceGroup("shop")

# API Management refuses a subnet without a security group, and is managed through port 3443.
security_group = network.NetworkSecurityGroup(
    "gateway",
    resource_group_name=group.name,
    security_rules=[
        {
            "name": "management",
            "priority": 100,
            "direction": "Inbound",
            "access": "Allow",
            "protocol": "Tcp",
            "source_address_prefix": "ApiManagement",
            "source_port_range": "*",
            "destination_address_prefix": "VirtualNetwork",
            "destination_port_range": "3443",
        }
    ],
)
hub = network.VirtualNetwork(
    "hub", resource_group_name=group.name, address_space={"address_prefixes": ["10.0.0.0/16"]}
)
subnet = network.Subnet(
    "services",
    resource_group_name=group.name,
    virtual_network_name=hub.name,
    address_prefix="10.0.1.0/24",
    network_security_group={"id": security_group.id},
)
interface = network.NetworkInterface(
    "worker",
    resource_group_name=group.name,
    ip_configurations=[{"name": "main", "subnet": {"id": subnet.id}}],
)

worker = compute.VirtualMachine(
    "worker",
    resource_group_name=group.name,
    hardware_profile={"vm_size": "Standard_B2s"},
    network_profile={"network_interfaces": [{"id": interface.id}]},
    storage_profile={
        "image_reference": {
            "publisher": "Canonical",
            "offer": "ubuntu-24_04-lts",
            "sku": "server",
            "version": "latest",
        }
    },
    os_profile={
        "computer_name": "worker",
        "admin_username": "azureuser",
        "linux_configuration": {
            "disable_password_authentication": True,
            "ssh": {
                "public_keys": [
                    {
                        "path": "/home/azureuser/.ssh/authorized_keys",
                        "key_data": config.require("sshPublicKey"),
                    }
                ]
            },
        },
    },
    opts=pulumi.ResourceOptions(ignore_changes=["identity"]),
)

gateway = apimanagement.ApiManagementService(
    "gateway",
    resource_group_name=group.name,
    publisher_name="Shop",
    publisher_email=config.require("publisherEmail"),
    sku={"name": apimanagement.SkuType.DEVELOPER, "capacity": 1},
    identity={"type": apimanagement.ApimIdentityType.SYSTEM_ASSIGNED},
    opts=pulumi.ResourceOptions(
        ignore_changes=["virtualNetworkType", "virtualNetworkConfiguration", "publicIpAddressId"]
    ),
)
