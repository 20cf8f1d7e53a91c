"""Execute the chapters and turn them into a site."""
