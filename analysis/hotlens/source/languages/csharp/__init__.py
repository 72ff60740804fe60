"""Binds .NET methods to C# source."""
