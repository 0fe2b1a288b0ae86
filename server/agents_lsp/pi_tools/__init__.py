"""What Pi's extensions, bundles and project maps add. Imported only where a repository has them."""
