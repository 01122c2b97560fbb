"""Makes the files in `langchain_slowave/fitted`. See README.md in this folder."""
