"""The provider behind `pulumi_entra`. Nothing here is public: programs import `pulumi_entra`."""
