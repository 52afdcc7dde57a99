"""What a node's proof has shown, what is stored of it, and what is still to be tested."""
