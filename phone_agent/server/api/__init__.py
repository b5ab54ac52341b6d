"""The API's routes, a file for each area. docs/console.md describes them."""
