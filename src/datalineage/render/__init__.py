"""Results as text, JSON, Markdown, CSV, SARIF or Mermaid. Names and code are untrusted text in all of them."""
