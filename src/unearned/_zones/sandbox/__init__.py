"""The episode sandbox. These modules run in the caller's process, and those of `warden` in processes of their own."""
