"""The controller: watches the resources and runs their Pods and Jobs."""
