"""The files that providers' batch APIs take and return, and the folder that llmplan writes."""
