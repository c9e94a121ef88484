name: beside-azure-native
description: azure-native makes a VM, a network and a gateway; pulumi-entra gives them an identity and a subnet
runtime: python
options:
  refresh: always # part of the safe pattern: see README.md
config:
  sshPublicKey:
    description: The public key of the VM's administrator
    type: string
  publisherEmail:
    description: Where API Management sends its notices
    type: string
