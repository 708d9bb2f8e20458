"""The games that come with the package. Each is a plug-in, as a user's would be."""
