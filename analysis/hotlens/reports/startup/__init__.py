"""The time that .NET spent compiling methods and loading assemblies."""
