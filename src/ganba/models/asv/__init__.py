"""Speaker verification: the x-vector network and its back ends."""
